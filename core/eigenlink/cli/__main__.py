from eigenlink.cli import main

main(prog_name="eigenlink")
