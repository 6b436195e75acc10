"""What an execution works on: values, choices, the environment, call frames, and the inputs that runs share."""
