"""What a group of people teaches: thresholds, rivals, an adaptation and an audit."""
