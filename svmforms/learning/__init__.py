"""Classification as scikit-learn users know it: many classes, probabilities, selection and saved models."""
