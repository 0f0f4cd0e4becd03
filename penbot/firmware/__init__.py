"""What firmware receives and answers. Nothing here touches a port."""
