"""One function for each command; `public` has those that `cohpipe` exports."""
