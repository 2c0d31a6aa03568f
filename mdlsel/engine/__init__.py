"""Sample in, frozen result out. Import from the modules: `settings` loads without numpy."""
