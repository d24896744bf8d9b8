from django.db import models


class KeyRecord(models.Model):
    """The one row that says, without giving them away, which keys a shared database's site has."""

    secret = models.CharField(max_length=64)
    sealing = models.CharField(max_length=64)
