"""How far from optimal is a model that was already fitted?"""
