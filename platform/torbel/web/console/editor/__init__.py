"""The Design tab: a form that is drawn from the study file's schemas, and saved edit by edit."""
