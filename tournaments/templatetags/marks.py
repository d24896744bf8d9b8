from django import template

from matches import boards
from matches.detector_versions import outdated, superseded

register = template.Library()
register.filter(outdated)
register.filter(superseded)
register.filter(boards.playable)
