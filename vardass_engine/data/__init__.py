"""From files to domains: readers, column roles, preparation and the built-in data."""
