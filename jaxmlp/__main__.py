from jaxmlp.cli import main

main()
