from mashq.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.site_urls"
