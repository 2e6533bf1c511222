"""The inputs. Each module yields the vectors of one file, or holds samples that several share."""
