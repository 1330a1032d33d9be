"""The script for ``streamlit run``. Its package is ``app`` here and ``cap_app`` once installed."""

import sys
from importlib import import_module
from pathlib import Path

package = Path(__file__).resolve().parent
if str(package.parent) not in sys.path:
    sys.path.insert(0, str(package.parent))
import_module("cap_core.base.collector").collect_less_often()
import_module(f"{package.name}.shell").run()
