"""How far a minibatch's mean embedding strays from the whole domain's."""
