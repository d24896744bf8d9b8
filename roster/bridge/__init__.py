"""The loopback server through which the operator's own code calls its agent's model."""
