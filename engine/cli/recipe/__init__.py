"""The Python, or the commands, that repeat a study."""

from engine.cli.recipe.recipe import Reading, Recipe

__all__ = ["Reading", "Recipe"]
