"""A measured judge as a function or a Stop hook."""
