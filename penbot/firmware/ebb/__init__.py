"""The EiBotBoard of the AxiDraw and the NextDraw. It steps as it is told, so the host times every move."""
