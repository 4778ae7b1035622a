"""The tables behind the charts, and the findings put in words."""
