"""What a sweep, a grading or a judging has found, and the reports that show it to users."""
