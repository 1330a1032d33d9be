"""Every interval and statistical test that the project uses, each written once."""
