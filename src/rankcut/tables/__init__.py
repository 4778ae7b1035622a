"""The tables behind the charts: numbers, and no words."""
