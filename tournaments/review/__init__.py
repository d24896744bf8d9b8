"""People check the detector: they label a blind sample, and rule on disputed scores."""
