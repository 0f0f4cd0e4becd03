"""penbot makes a pen plotter write like a person, and checks what it wrote."""
