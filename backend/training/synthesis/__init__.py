"""Made-up changes of ground, camera and weather, applied to real imagery."""
