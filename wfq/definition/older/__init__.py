"""Version 1 definitions, pipelines and shorthand manifests."""
