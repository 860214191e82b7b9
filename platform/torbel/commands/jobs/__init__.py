"""The process that does a stored study's long work. The console starts one for each job."""
