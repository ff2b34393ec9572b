"""Find plug-ins, and run each in a process of its own."""
