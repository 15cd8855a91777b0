"""The bundled course's assignments, one package each."""
