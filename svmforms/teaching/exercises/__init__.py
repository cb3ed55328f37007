"""Problems to solve by hand, with their worked solutions."""

from .drawing import exercise as exercise
from .drawing import exercises as exercises
from .problem import Exercise as Exercise
from .problem import sheet as sheet
