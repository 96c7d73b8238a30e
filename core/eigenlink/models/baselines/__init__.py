"""The methods of the two papers. `registry` names them all."""
