"""Running the product for years: verifying, exporting, erasing, backing up."""
