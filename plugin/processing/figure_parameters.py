from ...backend.contract.jobs.analysis import EU_CUT_OFF as EU_CUT_OFF
