"""Looking after the site itself: its boards, task sets and admins, and the mail that it sends."""
