"""Every post in these tests is made up."""
