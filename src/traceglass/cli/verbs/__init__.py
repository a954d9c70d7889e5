"""One module for each verb. They import what is slow to load only once they run."""
