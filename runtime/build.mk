runtime:
