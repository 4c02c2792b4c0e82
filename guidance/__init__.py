"""Maps to the next gaze: proto-objects, actions, Levy kernels, depletion, durations."""
