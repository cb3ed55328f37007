from .errors import Infeasible as Infeasible
from .errors import InputError as InputError
from .errors import NotCertified as NotCertified
from .errors import SVMError as SVMError
from .errors import Unsupported as Unsupported
