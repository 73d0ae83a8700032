"""Users' files, in and out: pictures, tables, arrays and exported networks."""
