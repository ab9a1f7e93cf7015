"""Judges `hotloop why` on programs whose causes of slowness are planted."""
