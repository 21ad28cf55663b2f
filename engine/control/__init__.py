"""Control charts: what each station should read, and the checks that judge it."""
