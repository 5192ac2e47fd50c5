"""What a picture of communities shows, and where. The plots and the report both draw this."""
