"""Images in folders, zips or a manifest, and their embedding as features."""
