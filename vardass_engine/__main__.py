from vardass_engine.cli import main

raise SystemExit(main())
