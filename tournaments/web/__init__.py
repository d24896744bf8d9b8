"""The pages and forms for submitters and admins."""
