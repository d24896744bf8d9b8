from django import template

from matches import boards

register = template.Library()
register.filter(boards.outdated)
register.filter(boards.playable)
