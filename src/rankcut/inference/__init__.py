"""How sure a number is: intervals, differences, and cuts that hold on new data."""
