from django import template

from matches import boards
from matches.detector_versions import outdated

register = template.Library()
register.filter(outdated)
register.filter(boards.playable)
