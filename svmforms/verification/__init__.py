"""Judge anyone's solver by feasibility and the KKT conditions, since α and b are not unique."""
