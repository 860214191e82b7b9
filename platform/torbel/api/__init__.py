"""What `import torbel` offers to a script or a notebook.

Nothing here may import Django's models at the top of a module. Do that inside the work that is
given to `host.call`, which sets Django up first.
"""
